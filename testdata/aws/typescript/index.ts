// Uses what pulumi-aws adds to the Terraform provider. ../README.md lists the settings.

import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";

const { AssetArchive, FileArchive, FileAsset, StringAsset } = pulumi.asset;
const config = new pulumi.Config();
const edition = config.getNumber("edition") ?? 1;

function allow(statement: Omit<aws.types.input.iam.PolicyStatement, "Effect">): aws.types.input.iam.PolicyDocument {
    return { Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] };
}

const account = aws.getCallerIdentityOutput();

// Storage: both tokens of a bucket, and both kinds of asset.
const site = new aws.s3.Bucket("Site", { forceDestroy: true, tags: { edition: `${edition}` } });
const archive = new aws.s3.BucketV2("archive", { forceDestroy: true });
const page = new aws.s3.BucketObjectv2("index.html", {
    bucket: site, // A resource stands for its ID.
    source: new FileAsset("www/index.html"),
    contentType: "text/html",
});
const note = new aws.s3.BucketObjectv2("note", {
    bucket: archive.bucket,
    key: "notes/edition.txt",
    source: new StringAsset(`edition ${edition}`),
});
new aws.s3.BucketPolicy("site-policy", {
    bucket: site.bucket,
    policy: allow({
        Principal: { AWS: pulumi.interpolate`arn:aws:iam::${account.accountId}:root` },
        Action: "s3:GetObject",
        Resource: pulumi.interpolate`${site.arn}/*`,
    }),
});
new aws.s3.BucketPublicAccessBlock("archive-block", { bucket: archive.bucket, blockPublicAcls: true });

// Access: policies as objects, and one from a data source.
const role = new aws.iam.Role("worker", {
    assumeRolePolicy: allow({ Principal: { Service: "lambda.amazonaws.com" }, Action: "sts:AssumeRole" }),
});
const reading = new aws.iam.Policy("reading", {
    policy: allow({ Action: ["s3:GetObject", "s3:ListBucket"].slice(0, edition), Resource: "*" }),
});
new aws.iam.RolePolicyAttachment("worker-reading", { role, policyArn: reading.arn });
new aws.iam.RolePolicy("worker-logging", { role, policy: allow({ Action: "logs:PutLogEvents", Resource: "*" }) });
const auditor = new aws.iam.User("auditor");
new aws.iam.UserPolicy("auditor-listing", {
    user: auditor.name,
    policy: aws.iam.getPolicyDocumentOutput({ statements: [{ actions: ["s3:ListBucket"], resources: [site.arn] }] }).json,
});

// Functions: an archive that is put together here, and a folder.
const assembled = new aws.lambda.Function("assembled", {
    role: role.arn,
    runtime: aws.lambda.Runtime.NodeJS22dX,
    handler: "index.handler",
    code: new AssetArchive({
        "index.js": new StringAsset(`exports.handler = async () => ${edition};\n`),
        "index.html": new FileAsset("www/index.html"),
        library: new FileArchive("library"),
    }),
});
const folder = new aws.lambda.Function("folder", {
    role: role.arn,
    runtime: aws.lambda.Runtime.NodeJS22dX,
    handler: "index.handler",
    code: new FileArchive("handler"),
    environment: { variables: { EDITION: `${edition}` } },
});
const logs = new aws.cloudwatch.LogGroup("logs", { retentionInDays: 7 * edition });
const nightly = new aws.cloudwatch.EventRule("nightly", { scheduleExpression: "rate(1 day)" });
new aws.cloudwatch.EventTarget("nightly-folder", { rule: nightly.name, arn: folder.arn });
new aws.lambda.Permission("nightly-may-invoke", {
    function: folder,
    action: "lambda:InvokeFunction",
    principal: "events.amazonaws.com",
    sourceArn: nightly.arn,
});

// Generated names with a suffix or a prefix.
const orders = new aws.sns.Topic("orders", { fifoTopic: true });
const key = new aws.kms.Key("key", { description: "Seals the orders", deletionWindowInDays: 7 });
const alias = new aws.kms.Alias("orders-key", { targetKeyId: key.keyId });

// Network.
const network = new aws.ec2.Vpc("network", { cidrBlock: "10.0.0.0/16" });
new aws.ec2.Subnet("subnet", { vpcId: network.id, cidrBlock: "10.0.1.0/24" });
const web = new aws.ec2.SecurityGroup("web", {
    vpcId: network.id,
    ingress: [{ protocol: "tcp", fromPort: 443, toPort: 443, cidrBlocks: ["10.0.0.0/16"] }],
});
const targets = new aws.lb.TargetGroup("targets", {
    vpcId: network.id,
    port: 80,
    protocol: "HTTP",
    deregistrationDelay: 30 * edition,
});

new aws.dynamodb.Table("animals", {
    billingMode: "PAY_PER_REQUEST",
    hashKey: "name",
    attributes: [{ name: "name", type: "S" }],
});
const parameter = new aws.ssm.Parameter("edition", { type: "String", value: `edition ${edition}` });

// Two more regions: one through a provider, one through the input.
const west = new aws.Provider("west", {
    region: "us-west-2",
    s3UsePathStyle: true,
    skipCredentialsValidation: true,
    skipRequestingAccountId: true,
    defaultTags: { tags: { coast: "west" } },
});
const replica = new aws.s3.Bucket("replica", {}, { provider: west });
const alerts = new aws.sns.Topic("alerts", { region: "eu-west-1" });

const existing = config.get("imported");
const imported = existing ? new aws.s3.Bucket("imported", { bucket: existing }, { import: existing }) : undefined;

export const importedArn = imported?.arn;
export const accountId = account.accountId;
export const siteBucket = site.bucket;
export const siteTags = site.tagsAll;
export const archiveBucket = archive.bucket;
export const pageKey = page.key;
export const noteEtag = note.etag;
export const roleName = role.name;
export const assembledName = assembled.name;
export const assembledHash = assembled.codeSha256;
export const folderName = folder.name;
export const folderHash = folder.codeSha256;
export const logGroup = logs.name;
export const topicName = orders.name;
export const aliasName = alias.name;
export const groupName = web.name;
export const groupDescription = web.description;
export const targetGroupName = targets.name;
export const deregistrationDelay = targets.deregistrationDelay;
export const parameterName = parameter.name;
export const replicaRegion = replica.region;
export const replicaTags = replica.tagsAll;
export const alertsArn = alerts.arn;
