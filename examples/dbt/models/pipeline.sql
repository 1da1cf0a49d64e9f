-- Salesforce computes these groups, in one call.
{{ config(materialized='table') }}

SELECT AccountId, count(*) AS deals
FROM {{ source('salesforce', 'Opportunity') }}
GROUP BY AccountId
