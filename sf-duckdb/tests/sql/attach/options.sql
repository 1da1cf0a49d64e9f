-- The options of ATTACH, and what is wrong with bad ones.
.detached
.also-cli
.include shop.org

ATTACH 'salesforce://any label' AS sf (TYPE salesforce, ${login});
--= requests: token
SELECT count(*) FROM sf.Item__c;
--> 5
SELECT type, path, options::VARCHAR FROM duckdb_databases() WHERE database_name = 'sf';
--> salesforce | salesforce://any label | {}

-- Names ignore case, and the client secret is optional.
ATTACH 'salesforce://x' AS loud (TYPE SALESFORCE, AUTH_SOURCE 'Options', LOGIN_URL '${url}/services/oauth2/token',
    Client_Id '${client_id}', REFRESH_TOKEN '${refresh_token}', READ_ONLY, connect_timeout_s 30, max_in_flight 2,
    org_id '${org_id}', token_file '${tmp}/tokens.json');
SELECT count(*) FROM loud.Item__c;
--> 5
--= path: /services/data/v66.0/

ATTACH 'salesforce://x' AS old (TYPE salesforce, ${login}, api_version '58.0');
SELECT count(*) FROM old.Item__c;
--= path: /services/data/v58.0/
ATTACH OR REPLACE 'salesforce://x' AS old (TYPE salesforce, ${login}, api_version 'v60.0');
SELECT count(*) FROM old.Item__c;
--= path: /services/data/v60.0/

DETACH old;
SELECT count(*) FROM old.Item__c;
--= error: ...old

ATTACH 'sfdc://x' AS bad (TYPE salesforce, ${login});
--= error: Binder Error: the path must be salesforce://
--= calls: 0
ATTACH 'salesforce://' AS bad (TYPE salesforce, ${login});
--= error: Binder Error: the path must be salesforce://
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, api_versoin '60.0');
--= error: Binder Error: unknown option api_versoin; did you mean api_version?
ATTACH 'salesforce://x' AS bad (TYPE salesforce);
--= error: Binder Error: missing option client_id...and option refresh_token
ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url '${url}', refresh_token 'r');
--= error: Binder Error: missing option client_id
ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url '${url}', client_id 'c', client_secret 's');
--= error: Binder Error: missing option refresh_token
ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url 'http://example.invalid', client_id 'c');
--= error: Binder Error: ...
ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url 'ftp://127.0.0.1', client_id 'c', refresh_token 'r');
--= error: Binder Error: ...https
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, api_version 'latest');
--= error: Binder Error: ...api_version
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, auth_source 'magic');
--= error: Binder Error: auth_source must be one of options, env
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, query_mode 'all');
--= error: Binder Error: query_mode must be one of query, queryAll
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, transport 'soap');
--= error: Binder Error: transport must be one of auto, rest, bulk
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, bulk_chunks 9);
--= error: Binder Error: bulk_chunks must be a whole number from 1 to 8
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, bulk_chunks 0);
--= error: Binder Error: bulk_chunks must be a whole number from 1 to 8
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, connect_timeout_s 'soon');
--= error: Binder Error: connect_timeout_s must be a whole number
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, allow_writes 'perhaps');
--= error: Binder Error: allow_writes must be true or false
ATTACH 'salesforce://x' AS bad (TYPE salesforce, ${login}, org_id '00D000000000009');
--= error: IO Error: these credentials are for

ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url '${url}', client_id '${client_id}', refresh_token 'revoked');
--= error: IO Error: login at ... was refused: invalid_grant
--= calls: 1
ATTACH 'salesforce://x' AS bad (TYPE salesforce, login_url '${url}', client_id '${client_id}', client_secret 'wrong',
    refresh_token '${refresh_token}');
--= error: IO Error: login at ... was refused: invalid_client

SELECT count(*) FROM duckdb_databases() WHERE database_name = 'bad';
--> 0
