steps:
  - name: look
    path: /offer
    capture: {item: item}
  - name: order
    method: POST
    path: /orders/{{id}}
    headers: {Content-Type: application/json}
    body: '{"item": "{{item}}"}'
    expect: {status: 201}
verify:
  path: /orders/{{id}}
  count: copies
