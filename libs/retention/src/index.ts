export { RetentionOptions } from './retention.js';
export { RetentionModule } from './retention.module.js';
export { Expires, type ExpiryHook, type Sweep } from './sweep.js';
