-- Each way to log in.
.detached
.include shop.org
.write ${tmp}/key.pem ${jwt_private_key}

ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'env');
--= error: Binder Error: missing ...SF_CLIENT_ID...SF_REFRESH_TOKEN
.env SF_CLIENT_ID ${client_id}
.env SF_REFRESH_TOKEN
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'env');
--= error: Binder Error: missing ...SF_REFRESH_TOKEN
.env SF_REFRESH_TOKEN ${refresh_token}
-- Variables are read only on request.
ATTACH 'salesforce://x' AS bad (TYPE salesforce);
--= error: Binder Error: missing
ATTACH 'salesforce://x' AS from_env (TYPE salesforce, auth_source 'env');
--= requests: token
SELECT count(*) FROM from_env.Shop__c;
--> 3
.env SF_CLIENT_SECRET wrong
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'env');
--= error: IO Error: ...invalid_client
.env SF_CLIENT_SECRET
.env SF_REFRESH_TOKEN
.env SF_CLIENT_ID

ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'sfdx_url');
--= error: Binder Error: missing ...SF_SFDX_AUTH_URL
.env SF_SFDX_AUTH_URL force://no-host-here
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'sfdx_url');
--= error: Binder Error: ...force://
--= lacks: no-host-here
.env SF_SFDX_AUTH_URL force://${client_id}::${refresh_token}@${url}
ATTACH 'salesforce://x' AS from_url (TYPE salesforce, auth_source 'sfdx_url');
SELECT count(*) FROM from_url.Shop__c;
--> 3

ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}');
--= error: Binder Error: missing ...SF_JWT_KEY_FILE
.env SF_JWT_KEY_FILE ${tmp}/key.pem
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}');
--= error: Binder Error: missing option username
ATTACH 'salesforce://x' AS signed (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}');
SELECT count(*) FROM signed.Shop__c;
--> 3
-- The option wins over the variable.
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}',
    private_key_file '${tmp}/absent.pem');
--= error: Binder Error: ...absent.pem
.write ${tmp}/text.pem not a key
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}',
    private_key_file '${tmp}/text.pem');
--= error: Binder Error: ...PEM
.write ${tmp}/locked.pem -----BEGIN ENCRYPTED PRIVATE KEY-----
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}',
    private_key_file '${tmp}/locked.pem');
--= error: Binder Error: ...encrypted
.emulator switches {"jwt_audience": "https://audience.invalid"}
ATTACH 'salesforce://x' AS bad (TYPE salesforce, auth_source 'jwt', client_id '${client_id}', username '${username}');
--= error: IO Error: ...invalid_grant
ATTACH 'salesforce://x' AS addressed (TYPE salesforce, auth_source 'jwt', login_url '${url}', client_id '${client_id}',
    username '${username}', private_key_file '${tmp}/key.pem', jwt_audience 'https://audience.invalid');

ATTACH 'salesforce://x' AS app (TYPE salesforce, auth_source 'client_credentials', login_url '${url}',
    client_id '${client_id}', client_secret '${client_secret}');
SELECT count(*) FROM app.Shop__c;
--> 3
ATTACH 'salesforce://x' AS person (TYPE salesforce, auth_source 'password', login_url '${url}', client_id '${client_id}',
    client_secret '${client_secret}', username '${username}', password '${password}', security_token '${security_token}');
SELECT count(*) FROM person.Shop__c;
--> 3
ATTACH 'salesforce://x' AS ready (TYPE salesforce, auth_source 'access_token', access_token '${access_token}',
    instance_url '${url}');
SELECT count(*) FROM ready.Shop__c;
--> 3

-- An expired session costs one more login.
.emulator expire_sessions
SELECT count(*) FROM app.Shop__c;
--> 3
--= requests: query, token, query
