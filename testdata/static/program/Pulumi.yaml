# Uses every rule of the package sdk but its native resource. ../README.md lists them.
name: test
runtime: yaml

config:
  # Any other value updates four resources in place, and replaces none.
  edition:
    type: string
    default: "1"
  # A setting that the Terraform provider does not have.
  sdk:skipGreeting:
    value: true

resources:
  north:
    type: pulumi:providers:sdk
    properties:
      region: north
      defaultTags:
        tags:
          team: owls

  # Takes every default: a generated key, and label, zone, site, width and depth.
  Barn:
    type: sdk:zoo/thing:Thing
    properties:
      color: Brown # Terraform's `colour`.
    options:
      provider: ${north}

  # Gives values in place of the defaults.
  perch:
    type: sdk:zoo/thing:Thing
    properties:
      key: perch
      label: edition ${edition}
      width: 2
      items: [mice, voles]
      password: ${secret.result}

  generated:
    type: sdk:zoo/named:Named
    properties:
      label: ${Barn.serial}

  given:
    type: sdk:zoo/named:Named
    properties:
      name: given-name

  aviary:
    type: sdk:zoo/blocks:Blocks
    properties:
      roofs: # A list, though Terraform allows only one.
        - material: slate
      floor:
        material: sand
      rule: # One object, though Terraform allows many.
        port: 443
        note: visitors
      gates:
        - swingAngle: 90 # Its `side` is generated.
        - side: east
      feeds:
        - food: mice

  tagged:
    type: sdk:zoo/tagged:Tagged
    properties:
      tags:
        kind: bird
    options:
      provider: ${north}

  # Two tokens for one Terraform type.
  pen:
    type: sdk:zoo/pen:Pen
    properties:
      key: pen
  cage:
    type: sdk:zoo/cage:Cage
    properties:
      key: cage
      animal: bat

  # An object for a JSON string.
  script:
    type: sdk:code/script:Script
    properties:
      body: feed the owls
      label:
        Version: edition ${edition}
        Statement:
          - Effect: Allow
            Action: [feed, clean]

  # An integer for a string.
  sized:
    type: sdk:index/versioned:Versioned
    properties:
      size: 12

  # Deletes before it replaces, so a new `site` does not collide with the old object.
  login:
    type: sdk:vault/login:Login
    properties:
      site: gatehouse

  # Assets.
  notice:
    type: sdk:code/file:File
    properties:
      key: notice
      source:
        fn::fileAsset: notice.txt
  greeting:
    type: sdk:code/file:File
    properties:
      key: greeting
      source:
        fn::stringAsset: Welcome to edition ${edition}.

  # Archives.
  site:
    type: sdk:code/bundle:Bundle
    properties:
      key: site
      code:
        fn::fileArchive: site
  bundle:
    type: sdk:code/bundle:Bundle
    properties:
      key: bundle
      code:
        fn::assetArchive:
          edition.txt:
            fn::stringAsset: edition ${edition}
          site:
            fn::fileArchive: site

variables:
  secret:
    fn::invoke:
      function: sdk:vault/getSecret:getSecret
      arguments:
        secretName: keeper # Terraform's `key`.
  settings:
    fn::invoke:
      function: sdk:index/getSettings:getSettings
      options:
        provider: ${north}

outputs:
  barnKey: ${Barn.key}
  generatedName: ${generated.name}
  gateSide: ${aviary.gates[0].side}
  document: ${script.label}
  size: ${sized.size}
  plain: ${secret.plain}
  settings: ${settings.json}
