-- Salesforce cannot roll back, so the write runs after dbt's transaction has committed.
{{ config(
    materialized='table',
    post_hook=after_commit("
        COPY (SELECT Id, Rating FROM {{ this }} WHERE Rating IS DISTINCT FROM old_rating)
        TO 'sf.Account' (FORMAT salesforce, operation 'update')
    ")
) }}

SELECT account.Id, account.Rating AS old_rating, CASE WHEN deals > 1 THEN 'Hot' ELSE 'Warm' END AS Rating
FROM {{ source('synced', 'account') }} AS account
JOIN {{ ref('pipeline') }} AS pipeline ON pipeline.AccountId = account.Id
