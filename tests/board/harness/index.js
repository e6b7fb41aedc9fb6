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

/** `rules` narrows the check, for a page of which only the colours have changed. */
export async function expectAccessible(page, rules) {
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const { violations } = await (rules ? axe.withRules(rules) : axe).analyze();
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found, page.url()).toEqual([]);
}

/** Fills in the fields with these labels, and sends their form with this button. */
export async function submit(scope, fields, button) {
  for (const [label, value] of Object.entries(fields)) {
    const field = scope.getByLabel(new RegExp(`^${label}`)).filter({ visible: true });
    if (value.option) await field.selectOption(value.option);
    else await field.fill(value);
  }
  const sent = ("page" in scope ? scope.page() : scope).waitForResponse(
    (reply) => reply.request().method() === "POST",
  );
  await scope.getByRole("button", { name: button, exact: true }).last().click();
  await sent;
}
