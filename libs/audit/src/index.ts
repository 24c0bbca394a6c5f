export { AgentWork } from './agent-work.js';
export { type AuditEntry, OUTCOMES, type Outcome } from './audit-entry.entity.js';
export { Audit, type AuditFilter, isDenial } from './audit.js';
export { AuditModule } from './audit.module.js';
