// Uses nested blocks, secrets, a data source and a function through the generated SDK.

import com.pulumi.Pulumi;
import com.pulumi.core.Output;
import com.pulumi.fw.Blocks;
import com.pulumi.fw.BlocksArgs;
import com.pulumi.fw.FwFunctions;
import com.pulumi.fw.Provider;
import com.pulumi.fw.ProviderArgs;
import com.pulumi.fw.Thing;
import com.pulumi.fw.ThingArgs;
import com.pulumi.fw.inputs.BlocksGateArgs;
import com.pulumi.fw.inputs.BlocksRoofArgs;
import com.pulumi.fw.inputs.GetSecretArgs;
import com.pulumi.fw.inputs.ProviderDefaultTagsArgs;
import com.pulumi.resources.CustomResourceOptions;
import java.util.Map;

public class App {
    public static void main(String[] arguments) {
        Pulumi.run(context -> {
            var tags = ProviderDefaultTagsArgs.builder().tags(Map.of("team_name", "owls")).build();
            var provider = new Provider("north", ProviderArgs.builder().region("north").defaultTags(tags).build());
            var pen = new Blocks(
                "pen",
                BlocksArgs.builder()
                    .label(FwFunctions.splitPair("=", "left=right").applyValue(pair -> pair.rightPart()))
                    .roof(BlocksRoofArgs.builder().material("slate").code("hidden-code").build())
                    .gates(BlocksGateArgs.builder().side("east").swingAngle(90.0).build())
                    .build(),
                CustomResourceOptions.builder().provider(provider).build());
            var result = FwFunctions.getSecret(GetSecretArgs.builder().key(pen.id()).build()).applyValue(it -> it.result());
            new Thing("thing", ThingArgs.builder().label(Output.ofSecret("hidden-label")).password(result).build());

            context.export("swingAngle", pen.gates().applyValue(gates -> gates.get().get(0).swingAngle().get()));
            context.export("outputForm", result);
            context.export("region", provider.region().applyValue(region -> region.get()));
        });
    }
}
