import {
  type CallListener,
  CallObserver,
  type FinishedCall,
  type RefusedCall,
  ToolRegistry,
  type ToolSpec,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { Audit, isDenial } from './audit.js';

/** Enters every call that is denied or may change something. */
@Injectable()
@CallObserver()
export class ToolAudit implements CallListener {
  constructor(
    private readonly audit: Audit,
    private readonly registry: ToolRegistry,
  ) {}

  async afterCall({ spec, call, subject, errorKind }: FinishedCall): Promise<undefined> {
    if (spec.effect === 'read' && !isDenial(errorKind)) return undefined;
    // Only these subjects are paths and names. Others are commands, patterns and instructions, which can hold anything.
    const namesPaths = spec.effect === 'create' || spec.effect === 'edit' || spec.category === 'extensions';
    await this.audit.record({
      by: call.principal,
      action: this.actionOf(spec),
      errorKind,
      project: (call.destination ?? call.project)?.id,
      sessionId: (call.session ?? call.evidenceSession)?.id,
      target: call.jobId ?? (namesPaths ? subject : undefined),
    });
    return undefined;
  }

  async afterRefusal({ spec, principal, error }: RefusedCall): Promise<void> {
    if (!isDenial(error.kind)) return;
    await this.audit.record({
      by: principal,
      action: this.actionOf(spec),
      errorKind: error.kind,
      detail: error.message,
    });
  }

  /** The suite is named only where a coding tool has the same name. */
  private actionOf({ name, suite = 'coding' }: ToolSpec): string {
    const isTaken = suite !== 'coding' && this.registry.all().some(({ spec }) => spec.name === name);
    return isTaken ? `tool.${suite}.${name}` : `tool.${name}`;
  }
}
