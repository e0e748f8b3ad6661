// Uses nested blocks, secrets, a data source and functions through the generated SDK.

import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import * as fw from "./fw";

async function program() {
    const provider = new fw.Provider("north", { region: "north", defaultTags: { tags: { team_name: "owls" } } });
    const pen = new fw.Blocks(
        "pen",
        {
            label: (await fw.splitPair("=", "left=right")).rightPart,
            roof: { material: "slate", code: "hidden-code" },
            gates: [{ side: "east", swingAngle: 90 }],
        },
        { provider },
    );
    const plain = await fw.getSecret({ key: "plain" });
    const output = fw.getSecretOutput({ key: pen.id });
    new fw.Thing("thing", { label: pulumi.secret("hidden-label"), password: output.result });

    return {
        swingAngle: pen.gates.apply((gates) => gates?.[0].swingAngle),
        plainForm: pulumi.secret(`${plain.result} ${plain.login.password}`),
        outputForm: output.result,
        joined: await fw.joinWords("-", ["a", "b"]),
        region: provider.terraformConfig().apply((settings) => settings.region),
    };
}

async function main() {
    const stack = await LocalWorkspace.selectStack({ projectName: "test", stackName: "test", program }, { workDir: "." });
    await stack.up({ onOutput: (text) => process.stdout.write(text) });
}

main().catch((error) => {
    console.error(error);
    process.exit(1);
});
