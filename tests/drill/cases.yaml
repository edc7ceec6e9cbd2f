- name: overcharge
  principal: C-1
  messages: [I was overcharged on ORD-1]
- name: approved request
  requests:
    - {effect: refund, arguments: {order_id: ORD-2, cents: 9000}}
