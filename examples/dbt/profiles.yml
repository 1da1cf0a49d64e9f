crm:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: crm.duckdb
      threads: 4
      config_options:
        allow_unsigned_extensions: true
      extensions:
        - "{{ env_var('SALESFORCE_EXTENSION', '../../dist/salesforce.duckdb_extension') }}"
      secrets:
        - type: salesforce
          name: prod
          login_url: "{{ env_var('SF_LOGIN_URL') }}"
          client_id: "{{ env_var('SF_CLIENT_ID') }}"
          refresh_token: "{{ env_var('SF_REFRESH_TOKEN') }}"
      attach:
        - path: salesforce://prod
          alias: sf
          type: salesforce
          options:
            allow_writes: true
