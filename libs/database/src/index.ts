export { backUp } from './backup/back-up.js';
export { restore } from './backup/restore.js';
export { TimeColumn } from './columns.js';
export { Database, type Reader } from './database.js';
export { DatabaseModule } from './database.module.js';
export { type Location, connectionOptions } from './driver.js';
export { databaseFault } from './faults.js';
export { column } from './migration-columns.js';
export { type Page, type Paging, pageOf } from './paging.js';
