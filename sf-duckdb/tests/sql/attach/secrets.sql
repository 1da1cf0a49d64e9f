-- Secrets, and how ATTACH chooses one.
.detached
.also-cli
.include shop.org

CREATE SECRET production (TYPE salesforce, ${login}, api_version '58.0');
SELECT type, provider, secret_string FROM duckdb_secrets();
--= contains: client_secret=redacted
--= contains: refresh_token=redacted
--= contains: client_id=${client_id}
--= lacks: ${client_secret}
--= lacks: ${refresh_token}
CREATE SECRET mistyped (TYPE salesforce, refresh_tokn 'x');
--= error: Binder Error: ...refresh_tokn

ATTACH 'salesforce://anything' AS named (TYPE salesforce, SECRET production);
SELECT count(*) FROM named.Shop__c;
--> 3
--= path: /services/data/v58.0/
ATTACH 'salesforce://Production' AS labelled (TYPE salesforce, api_version '60.0');
SELECT count(*) FROM labelled.Shop__c;
--= path: /services/data/v60.0/

-- Another label never reaches it, although it is the only secret.
ATTACH 'salesforce://sandbox' AS bad (TYPE salesforce);
--= error: Binder Error: no secret has the name or scope of salesforce://sandbox; choose one of production
--= calls: 0
ATTACH 'salesforce://x' AS bad (TYPE salesforce, SECRET staging);
--= error: Binder Error: there is no salesforce secret named staging

-- A scope must be the whole label, not a prefix of it.
CREATE SECRET scoped (TYPE salesforce, ${login}, SCOPE 'salesforce://acme');
ATTACH 'salesforce://acme' AS by_scope (TYPE salesforce);
--= requests: token
ATTACH 'salesforce://acme-sandbox' AS bad (TYPE salesforce);
--= error: Binder Error: no secret has the name or scope

CREATE SECRET acme (TYPE salesforce, ${login});
ATTACH 'salesforce://acme' AS bad (TYPE salesforce);
--= error: Binder Error: the choice of secret is ambiguous between acme, scoped
--= calls: 0

-- Credentials among the options are not completed from a secret.
ATTACH 'salesforce://production' AS bad (TYPE salesforce, login_url '${url}', client_id 'another');
--= error: Binder Error: missing option refresh_token

-- A secret without a name serves only while there is no other, and never a sandbox's label.
CREATE SECRET (TYPE salesforce, ${login});
ATTACH 'salesforce://prod' AS bad (TYPE salesforce);
--= error: Binder Error: no secret has the name or scope
DROP SECRET production;
DROP SECRET scoped;
DROP SECRET acme;
ATTACH 'salesforce://Acme-Sandbox' AS bad (TYPE salesforce);
--= error: Binder Error: no secret has the name or scope
--= calls: 0
ATTACH 'salesforce://prod' AS unnamed (TYPE salesforce);
--= requests: token
