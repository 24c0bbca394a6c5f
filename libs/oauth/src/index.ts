export { AuthorizationServerModule } from './authorization-server.module.js';
export { MAX_NAME_LENGTH, MAX_REDIRECT_URIS } from './client-text.js';
export { LIFETIME } from './lifetimes.js';
export { OAuthModule } from './oauth.module.js';
export { OAuthOptions } from './options.js';
export { resourceMetadataParameter } from './protocol.js';
export { CLIENT_KINDS, type ClientKind, type OAuthClient } from './store/client.entity.js';
export { Clients } from './store/clients.js';
export { Grants } from './store/grants.js';
