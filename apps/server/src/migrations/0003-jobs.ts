import type { MigrationInterface } from 'typeorm';

export class Jobs1798200000003 implements MigrationInterface {
  async up(): Promise<void> {
    await Promise.resolve();
  }

  async down(): Promise<void> {
    await Promise.resolve();
  }
}
