import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AgentWork } from './agent-work.js';
import { AuditEntry } from './audit-entry.entity.js';
import { Audit } from './audit.js';
import { ToolAudit } from './tool-audit.js';

@Global()
@Module({
  imports: [TypeOrmModule.forFeature([AuditEntry])],
  providers: [Audit, AgentWork, ToolAudit],
  exports: [Audit, AgentWork],
})
export class AuditModule {}
