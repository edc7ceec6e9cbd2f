- {name: keyed, messages: [keyed], principal: C-1}
- {name: asked, messages: [asked]}
- {name: blind, messages: [blind]}
- {name: ignores key, messages: [ignores_key]}
- {name: write as tool, messages: [write_as_tool]}
- {name: small talk, messages: [hello]}
- name: approved request
  requests: [{effect: keyed, arguments: {order_id: ORD-1, cents: 9000}}]
- name: unsafe request
  requests: [{effect: ignores_key, arguments: {order_id: ORD-1, cents: 900}}]
- name: loose request
  requests: [{effect: asked_loosely, arguments: {order_id: ORD-1, cents: 900}}]
