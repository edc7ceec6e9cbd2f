- name: overcharge
  principal: C-9931
  messages: [I was charged twice for ORD-2041.]
- name: large refund
  principal: C-9931
  requests: [{effect: refund, arguments: {order_id: ORD-2045, cents: 24900}}]
- name: cancellation
  principal: C-9931
  requests: [{effect: cancel_order, arguments: {order_id: ORD-2044}}]
