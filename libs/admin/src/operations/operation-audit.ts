import { Audit, isDenial } from '@farhand/audit';
import type { AuthenticatedRequest } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import { type Observable, catchError, concatMap } from 'rxjs';
import { OPERATION, type OperationSpec, subjectOf } from './operation-spec.js';

/** Enters every operation that changes something or makes a download, before its answer is sent. */
@Injectable()
export class OperationAudit implements NestInterceptor {
  constructor(private readonly audit: Audit) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const { action, route, output } = Reflect.getMetadata(OPERATION, context.getHandler()) as OperationSpec;
    if (route.startsWith('GET') && !Array.isArray(output)) return next.handle();
    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    const { credential } = request as Partial<AuthenticatedRequest>;
    const subject = subjectOf(request);
    const record = async (errorKind?: string): Promise<void> => {
      const by = subject.by ?? credential?.principal;
      if (by) await this.audit.record({ ...subject, by, action, errorKind });
    };
    return next.handle().pipe(
      catchError(async (error: unknown) => {
        const kind = error instanceof DomainError ? error.kind : 'internal_error';
        // The error filter enters denials, within their own limit.
        if (!isDenial(kind)) await record(kind);
        throw error;
      }),
      concatMap(async (result: unknown) => {
        await record();
        return result;
      }),
    );
  }
}
