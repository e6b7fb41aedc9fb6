import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, submit, test } from "./harness/index.js";

test("an adapter's form comes from its schema, keeps what it masks, and tests what is typed", async ({
  page,
  server,
  company,
}) => {
  await server.cli("adapter", "add", join(__dirname, "../../examples/plugin"));
  const plugin = (await server.api("GET", "/adapters")).find((it) => it.plugin);
  await page.goto(company.url("hire"));
  await page.getByRole("link", { name: plugin.name, exact: true }).click();
  for (const key of Object.keys(plugin.settingsSchema.properties)) {
    await expect(page.locator(`[name='adapter_config.settings.${key}']`)).toBeVisible();
  }

  await company.api("POST", "/secrets", { name: "TOKEN", value: "a-made-up-key" });
  await page.getByRole("link", { name: "Script" }).click();
  await page.waitForURL(/process/);
  const script = '[ "$A $B" = "plain a-made-up-key" ] && bulldog issue done Yes';
  const fields = { Name: "Ada", Arguments: `-c\n${script}`, Variables: "A=plain\nB=secret:token" };
  await submit(page.locator("main"), { ...fields, Command: "no-such-program" }, "Test");
  await expect(page.locator(".report")).toContainText("no-such-program");
  await submit(page.locator("main"), { Command: "sh" }, "Hire");
  await page.getByRole("link", { name: "Settings" }).last().waitFor();
  await page.waitForURL(/agents\/ada/);

  await page.goto(company.url("agents/ada/settings"));
  await expect(page.getByLabel("Variables")).toHaveValue("A=***REDACTED***\nB=secret:TOKEN\n");
  await submit(page.locator("#runtime"), {}, "Save");
  await submit(page.locator("#profile"), { Title: "Tester" }, "Save");
  await submit(page.locator("#budget"), { Amount: "5 runs" }, "Set a cap");
  const [ada] = await company.api("GET", "/agents");
  expect(ada.title).toBe("Tester");
  await company.until(await company.issue("Check", ada), { status: "done" });

  await page.goto(company.url("costs"));
  await expect(page.locator("#caps")).toContainText("1 of 5 runs");
  await submit(page.locator("#caps li"), { "Cap of": "9" }, "Save");
  await expect(page.locator("#caps")).toContainText("1 of 9 runs");
  await page.goto(company.url("settings/secrets"));
  await expect(page.locator("main")).toContainText("Used by Ada");
  expect(await page.content()).not.toContain("a-made-up-key");

  await page.goto(company.url("routines/new"));
  await submit(
    page.locator("main"),
    { Title: "Weekly", Schedule: "0 9 * * 1" },
    "Create the routine",
  );
  await expect(page.locator("#facts")).toContainText("09:00 CE");
  await page.getByRole("button", { name: "Run now" }).click();
  await expect(page.locator("#firings")).toContainText("ACM-2");

  await page.goto(company.url("settings/package"));
  const saving = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the package" }).click();
  await page.getByLabel("An archive").setInputFiles(await (await saving).path());
  await submit(page.locator("main"), { Where: { option: "new" } }, "Preview");
  await expect(page.locator(".report")).toContainText(script.slice(-14));
  expect(await server.api("GET", "/companies")).toHaveLength(1);
  await submit(page.locator("main"), {}, "Import");
  await expect(page.locator(".report")).toContainText("It is imported");
  await page.locator("#sidebar .company").click();
  await page.getByRole("link", { name: /ACM2$/ }).click();
  await expect(page).toHaveURL(/c\/ACM2\/$/);
});

test("an invited viewer signs in and changes nothing, and nor does another site", async ({
  page,
  server,
  company,
}) => {
  const issue = await company.issue("Look");
  await page.goto(company.url("issues/ACM-1"));
  await page.getByRole("button", { name: "Attach a file" }).click();
  const buffer = Buffer.from("<script>alert(1)</script>");
  await page
    .getByLabel(/^File/)
    .last()
    .setInputFiles({ name: "a.html", mimeType: "text/html", buffer });
  await submit(page.getByRole("dialog"), {}, "Attach");
  const saving = page.waitForEvent("download");
  await page.getByRole("link", { name: "a.html" }).click();
  expect(readFileSync(await (await saving).path())).toEqual(buffer);

  const close = (origin) =>
    page.request.post(company.url("issues/edit"), {
      form: { issue: "ACM-1", status: "done" },
      headers: { origin },
    });
  expect((await close("http://example.test")).status()).toBe(403);

  await page.goto(company.url("settings/people"));
  await submit(
    page.locator("#invite"),
    { "E-mail": "grace@example.com", Role: { option: "viewer" } },
    "Make a link",
  );
  const link = await page.locator(".copy").textContent();
  // A live page that finds itself signed out would race the link to the sign-in page.
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto(link);
  await submit(page, { "Your name": "Grace", "New password": "a long password" }, "Join");
  await page.getByRole("button", { name: "Grace" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.waitForURL(/sign-in/);

  await page.goto(company.url("issues/ACM-1"));
  await submit(page, { "E-mail": "Grace@Example.com", Password: "a wrong password" }, "Sign in");
  await expect(page.getByRole("alert")).toBeVisible();
  await submit(page, { Password: "a long password" }, "Sign in");
  await expect(page.getByRole("button", { name: "Send" })).toBeDisabled();
  await expect(page.locator("#comment")).toContainText("you are a viewer");
  expect((await close(server.url)).status()).toBe(403);
  expect((await company.read(issue)).status).toBe("backlog");
  const session = (await page.context().cookies()).find((it) => it.name.includes("session"));
  expect(session).toMatchObject({ httpOnly: true, sameSite: "Lax" });
});
