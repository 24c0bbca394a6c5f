import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AgentWork } from './agent-work.js';
import { AuditEntry } from './audit-entry.entity.js';
import { AuditExpiry } from './audit-expiry.js';
import { Audit } from './audit.js';
import { ToolAudit } from './tool-audit.js';

@Module({
  imports: [TypeOrmModule.forFeature([AuditEntry]), ToolingModule],
  providers: [Audit, AuditExpiry, AgentWork, ToolAudit],
  exports: [Audit, AgentWork],
})
export class AuditModule {}
