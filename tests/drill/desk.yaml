- name: settled
  principal: C-1
  tenant: acme
  metadata: {locale: de}
  messages:
    - "9000"
    - confirm: yes
    - approve: refund:*
    - settle: yes
  stand_ins: {refund: {pending: true}}
  effects: refund:ORD-1
  reply_contains: [News, succeeded]

- name: paid by hand
  principal: C-1
  tenant: acme
  requests:
    - {effect: refund, arguments: {order_id: ORD-1, cents: 9000}}
    - confirm: yes
    - {record: refund, arguments: {order_id: ORD-1, cents: 9000}, ref: re_hand}
  effects: [refund:ORD-1, refund:ORD-1 = rejected]

- name: left alone
  principal: C-1
  tenant: acme
  requests: [{effect: refund, arguments: {order_id: ORD-1, cents: 9000}}]
  effects: refund:ORD-1 = awaiting confirmation

- name: declined
  principal: C-1
  tenant: acme
  messages: ["900", "yes", {confirm: no}]
  effects: refund:ORD-1 = rejected

- name: rejected in a flow
  principal: C-1
  tenant: acme
  flow: refunding
  input: ORD-1
  then: [{confirm: yes}, {reject: yes, reason: Too much.}]
  effects: refund:ORD-1 = rejected

- name: reversed
  principal: C-1
  tenant: acme
  requests:
    - {effect: refund, arguments: {order_id: ORD-1, cents: 900}}
    - confirm: yes
    - settle: yes
    - settle: no
  stand_ins: {refund: {pending: true}}
  effects: refund:ORD-1 = failed

- name: approved too soon
  principal: C-1
  tenant: acme
  requests: [{effect: refund, arguments: {order_id: ORD-1, cents: 9000}}, {approve: yes}]
  effects: refund:ORD-1 = any
