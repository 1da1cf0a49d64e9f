name: crm
profile: crm

flags:
  send_anonymous_usage_stats: false

# Keeps an exact local copy of Account. Hooks run outside a transaction, which a sync needs.
on-run-start:
  - "CALL salesforce_sync('sf', 'Account', target := 'account')"
