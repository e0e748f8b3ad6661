"""Uses nested blocks, secrets, a data source and functions through the generated SDK."""

import pulumi
import pulumi_fw as fw

provider = fw.Provider("north", region="north", default_tags={"tags": {"team_name": "owls"}})
pen = fw.Blocks(
    "pen",
    label=fw.split_pair("=", "left=right").right_part,
    roof=fw.BlocksRoofArgs(material="slate", code="hidden-code"),
    gates=[{"side": "east", "swing_angle": 90}],
    opts=pulumi.ResourceOptions(provider=provider),
)
plain = fw.get_secret(key="plain")
output = fw.get_secret_output(key=pen.id)
fw.Thing("thing", label=pulumi.Output.secret("hidden-label"), password=output.result)

pulumi.export("swingAngle", pen.gates.apply(lambda gates: gates and gates[0].swing_angle))
pulumi.export("plainForm", pulumi.Output.secret(f"{plain.result} {plain.login.password}"))
pulumi.export("outputForm", output.result)
pulumi.export("joined", fw.join_words("-", ["a", "b"]))
pulumi.export("region", provider.terraform_config().result["region"])
