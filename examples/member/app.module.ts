import { readFileSync } from 'node:fs';
import { Module } from '@nestjs/common';
import { FleetMemberModule } from 'nestjs-lazy-cron/member';
import { HomeController } from './home.controller.js';
import * as site from './site.js';

const { HEAD_URL, FLEET_KEY, ENROLL_TOKEN_FILE } = process.env;

@Module({
  imports: [
    FleetMemberModule.forRoot({
      headUrl: HEAD_URL!,
      key: FLEET_KEY,
      enroll: ENROLL_TOKEN_FILE ? { token: readFileSync(ENROLL_TOKEN_FILE, 'utf8'), name: site.NAME } : undefined,
      url: site.URL,
      version: site.VERSION,
      facts: { node: process.versions.node },
      stateFile: `${site.FOLDER}/fleet-state.json`,
      backup: site.backup,
      update: site.update,
      healthCheck: site.isHealthy,
      rollback: site.rollback,
    }),
  ],
  controllers: [HomeController],
})
export class AppModule {}
