sources:
  - name: salesforce
    database: sf
    schema: main
    tables:
      - name: Contact
      - name: Opportunity
  - name: synced
    schema: main
    tables:
      - name: account
