import { SessionAccess } from '@farhand/tooling';
import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Ledger } from './ledger.js';
import { SessionEvent } from './session-event.entity.js';
import { Session } from './session.entity.js';
import { Sessions } from './sessions.js';

@Global()
@Module({
  imports: [TypeOrmModule.forFeature([Session, SessionEvent])],
  providers: [Sessions, Ledger, { provide: SessionAccess, useExisting: Sessions }],
  exports: [Sessions, Ledger, SessionAccess],
})
export class SessionsModule {}
