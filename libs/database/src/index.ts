export { TimeColumn } from './columns.js';
export { Database, type Reader } from './database.js';
export { DatabaseModule } from './database.module.js';
export { connectionOptions } from './driver.js';
export { column } from './migration-columns.js';
export { type Page, type Paging, pageOf } from './paging.js';
