export { Authenticator } from './authenticator.js';
export { Authenticated, Public } from './bearer.guard.js';
export { type Credential, IdentityOptions, MIN_KEY_LENGTH, newToken } from './credentials.js';
export { IdentityModule } from './identity.module.js';
