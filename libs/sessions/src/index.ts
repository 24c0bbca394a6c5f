export { Ledger } from './ledger.js';
export { MAX_EVENTS } from './ledger-writer.js';
export { awaitsAck } from './messages/message-view.js';
export { Messages } from './messages/messages.js';
export { SessionEvent } from './session-event.entity.js';
export { Session } from './session.entity.js';
export { type Guards, Sessions, type UsableSession } from './sessions.js';
export { ShownGuards, guardArguments, guardsFrom, showGuards } from './tools/guard-arguments.js';
export { SessionsModule } from './sessions.module.js';
