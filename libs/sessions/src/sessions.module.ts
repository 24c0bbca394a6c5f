import { IdentityModule } from '@farhand/identity';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionAccess, ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { LedgerWriter } from './ledger-writer.js';
import { Ledger } from './ledger.js';
import { Inbox } from './messages/inbox.js';
import { Messages } from './messages/messages.js';
import { SessionMessage } from './messages/session-message.entity.js';
import { CompleteSessionMessage } from './messages/tools/complete-session-message.tool.js';
import { GetSessionAssignment } from './messages/tools/get-session-assignment.tool.js';
import { ListSessionMessages } from './messages/tools/list-session-messages.tool.js';
import { PostSessionMessage } from './messages/tools/post-session-message.tool.js';
import { SessionCloser } from './session-closer.js';
import { SessionEvent } from './session-event.entity.js';
import { SessionExpiry } from './session-expiry.js';
import { SessionTerms } from './session-terms.js';
import { Session } from './session.entity.js';
import { Sessions } from './sessions.js';
import { CloseSession } from './tools/close-session.tool.js';
import { ListSessions } from './tools/list-sessions.tool.js';
import { SessionSummary } from './tools/session-summary.tool.js';
import { StartSession } from './tools/start-session.tool.js';
import { UnreleasedBaseline } from './unreleased-baseline.entity.js';

@Module({
  imports: [
    TypeOrmModule.forFeature([Session, SessionEvent, SessionMessage, UnreleasedBaseline]),
    IdentityModule,
    ProjectsModule,
    RunnersModule,
    ToolingModule,
  ],
  providers: [
    Sessions,
    SessionCloser,
    SessionExpiry,
    SessionTerms,
    Ledger,
    LedgerWriter,
    { provide: SessionAccess, useExisting: Sessions },
    StartSession,
    ListSessions,
    SessionSummary,
    CloseSession,
    Messages,
    Inbox,
    PostSessionMessage,
    ListSessionMessages,
    GetSessionAssignment,
    CompleteSessionMessage,
  ],
  exports: [Sessions, SessionTerms, Ledger, Messages, SessionAccess],
})
export class SessionsModule {}
