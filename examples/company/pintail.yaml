connections:
  app: ${APP_DATABASE:-sqlite:///app.sqlite}
  helpdesk:
    conn_type: http
    host: ${HELPDESK_URL}
    login: ${HELPDESK_CLIENT_ID}
    password: ${HELPDESK_CLIENT_SECRET}
    extra:
      auth: oauth2
      token_url: ${HELPDESK_URL}/oauth/token
      scope: tickets:read
      rate_limit: 5/s
  smtp_default: ${SMTP_URL}
