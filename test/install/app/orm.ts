// An app with a TypeORM DataSource of its own, which drops and rebuilds its tables at every boot.
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { LazyCron, LazyCronModule } from 'nestjs-lazy-cron';
import { Column, DataSource, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { MailModule } from './mail.js';

/** Named as one of the package's tables is. */
@Entity('settings')
class Setting {
  @PrimaryGeneratedColumn() id!: number;
  @Column('text') text!: string;
}

const url = process.env.APP_DATABASE;

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', url, entities: [Setting], synchronize: true, dropSchema: true }),
    LazyCronModule.forRoot(),
    MailModule,
  ],
})
class OrmModule {}

async function main() {
  const app = await NestFactory.createApplicationContext(OrmModule, { logger: ['error'] });
  const [cron, source] = [app.get(LazyCron), app.get(DataSource)];
  await source.transaction(async (manager) => {
    await manager.insert(Setting, { text: 'on' });
    await cron.dispatch('mail:send', { to: 'a@example.com' }, { manager, delay: '1h' });
  });
  const waiting = (await cron.listDispatches('mail:send')).items.length;
  console.log(JSON.stringify({ settings: await source.manager.count(Setting), waiting }));
  await app.close();
}
void main();
