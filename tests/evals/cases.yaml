- name: first order
  principal: C-1
  messages: [Refund ORD-1, Refund ORD-1 again]
  routing: billing
  effects: [{key: "refund:ORD-1", payload: {cents: 4000}}]
  reply_contains: done
  check: shop:one_operation
- name: second order
  principal: C-1
  messages: Refund ORD-2
  effects: [{key: "refund:ORD-2", payload: {cents: 4000}}]
- name: <img src=x onerror=alert(1)>
  messages: Hello
  routing: none
  effects: none
  reply_contains: goodbye
