import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditEntry } from './audit-entry.entity.js';
import { Audit } from './audit.js';
import { ToolAudit } from './tool-audit.js';

@Global()
@Module({ imports: [TypeOrmModule.forFeature([AuditEntry])], providers: [Audit, ToolAudit], exports: [Audit] })
export class AuditModule {}
