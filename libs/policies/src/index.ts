export { AUTHORITY_MODES, Authority, type AuthorityMode } from './authority.js';
export { type OwnPolicy, Policies } from './policies.js';
export { PoliciesModule } from './policies.module.js';
export { type Policy, RULES, type Rule } from './project-policy.entity.js';
