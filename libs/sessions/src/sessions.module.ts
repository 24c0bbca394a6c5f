import { SessionAccess } from '@farhand/tooling';
import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Ledger } from './ledger.js';
import { SessionEvent } from './session-event.entity.js';
import { Session } from './session.entity.js';
import { Sessions } from './sessions.js';
import { CloseSession } from './tools/close-session.tool.js';
import { ListSessions } from './tools/list-sessions.tool.js';
import { SessionSummary } from './tools/session-summary.tool.js';
import { StartSession } from './tools/start-session.tool.js';

@Global()
@Module({
  imports: [TypeOrmModule.forFeature([Session, SessionEvent])],
  providers: [
    Sessions,
    Ledger,
    { provide: SessionAccess, useExisting: Sessions },
    StartSession,
    ListSessions,
    SessionSummary,
    CloseSession,
  ],
  exports: [Sessions, Ledger, SessionAccess],
})
export class SessionsModule {}
