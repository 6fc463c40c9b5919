import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { LazyCronDashboardModule } from 'nestjs-lazy-cron/dashboard';
import { AppModule } from './app.module.js';

const password = process.env.DASHBOARD_PASSWORD;

/** With no password there is no dashboard. */
@Module({ imports: [AppModule, ...(password ? [LazyCronDashboardModule.forRoot({ password })] : [])] })
class ServerModule {}

const app = await NestFactory.create(ServerModule);
await app.enableShutdownHooks().listen(process.env.PORT ?? 3000, process.env.HOST ?? '127.0.0.1');
