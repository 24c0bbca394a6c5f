import type { MigrationInterface } from 'typeorm';

export class Artifacts1798200000002 implements MigrationInterface {
  async up(): Promise<void> {
    await Promise.resolve();
  }

  async down(): Promise<void> {
    await Promise.resolve();
  }
}
