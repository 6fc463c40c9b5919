// Run once by docker/compose.yaml: makes the members' enrolment token, publishes a release, and turns the queue on.
import { writeFile } from 'node:fs/promises';
import { NestFactory } from '@nestjs/core';
import { LazyCron } from 'nestjs-lazy-cron';
import { Fleet } from 'nestjs-lazy-cron/fleet';
import { AppModule } from './app.module.js';
import { release } from './releases.controller.js';

const app = await NestFactory.createApplicationContext(AppModule);
const fleet = app.get(Fleet);
const { token } = await fleet.createToken({ label: 'compose', uses: 3, expiresIn: '1h' });
await writeFile(process.env.ENROLL_TOKEN_FILE!, token, { mode: 0o600 });
await fleet.publishRelease({ ...release(process.env.HEAD_URL!, '1.5.15'), critical: true });
await app.get(LazyCron).setQueueOffload(true);
await app.close();
