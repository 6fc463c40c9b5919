import { Controller, Get, Header } from '@nestjs/common';
import { homePage } from './site.js';

@Controller()
export class HomeController {
  @Get()
  @Header('Content-Type', 'text/plain')
  home(): Promise<string> {
    return homePage();
  }
}
