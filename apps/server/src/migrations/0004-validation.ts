import type { MigrationInterface } from 'typeorm';

export class Validation1798200000004 implements MigrationInterface {
  async up(): Promise<void> {
    await Promise.resolve();
  }

  async down(): Promise<void> {
    await Promise.resolve();
  }
}
