// Every test has a company of its own and a page that is signed in. It fails on any error in the
// browser's console, and ends with the audit.

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { Company } from "./company.js";
import { Server } from "./server.js";

export { expect };

export const test = base.extend({
  server: async ({ serverEnv }, use) => {
    const server = await Server.start(serverEnv);
    try {
      await use(server);
      await server.quieten();
      expect((await server.api("GET", "/audit")).findings).toEqual([]);
    } finally {
      await server.remove();
    }
  },

  serverEnv: [{}, { option: true }],

  company: async ({ server }, use) => use(await Company.found(server)),

  /** A test that causes an error on purpose takes it out of this list. */
  errors: async ({ context }, use) => {
    const errors = [];
    context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    context.on("weberror", (thrown) => errors.push(String(thrown.error())));
    await use(errors);
    expect(errors).toEqual([]);
  },

  page: async ({ server, errors: _errors, page }, use) => {
    await server.signIn(page);
    await use(page);
    for (const open of page.context().pages()) await open.close();
  },
});

export async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect(found, page.url()).toEqual([]);
}
