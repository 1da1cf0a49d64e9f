-- Reads only what changed. The overlap catches late commits; to see deletions too, use a sync.
{{ config(materialized='incremental', unique_key='Id') }}

SELECT Id, LastName, Email, AccountId, SystemModstamp
FROM {{ source('salesforce', 'Contact') }}
{% if is_incremental() %}
  {% set since = run_query('SELECT max(SystemModstamp) - INTERVAL 10 MINUTE FROM ' ~ this)[0][0] %}
  {% if since %} WHERE SystemModstamp >= '{{ since }}' {% endif %}
{% endif %}
