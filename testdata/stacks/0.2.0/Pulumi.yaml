name: test
runtime: yaml
resources:
  north:
    type: pulumi:providers:sdk
    properties:
      region: north
      token: provider-token
      port: 8080
      zones: [a, b]
      retry: {count: 2, jitter: true}
  thing:
    type: sdk:Thing
    properties:
      key: thing
      label: before
      ratio: 0.1
      items: [b, a]
      keepers: [mo, al]
      notes:
        snake_key: plain
        camelKey:
          fn::secret: in-a-map
      password: by-schema
    options:
      provider: ${north}
  blocks:
    type: sdk:Blocks
    properties:
      key: blocks
      roof: {material: slate, code: in-a-block}
      gates: [{side: east, latch: {keys: [k]}}, {side: west}]
      feeds: [{food: hay}, {food: oats, recipe: in-a-set}]
  nested:
    type: fw:Nested
    properties:
      key: nested
      pens: {big_one: {animalName: owl}}
      position: {eastWest: 1, northSouth: 2}
      grids: [[1], [2, 3]]
  dynamic:
    type: fw:Dynamic
    properties:
      key: dynamic
      extra: {snake_key: [1, two, {camelKey: true}], same: [1, 2]}
  shapes:
    type: raw:Shapes
    properties:
      key: shapes
      pair: [a, 1]
      pen: {big_one: {animalName: owl}}
      steps: [{value: 1}, {value: two}]
  autoNamed:
    type: fw:Named
  private:
    type: fw:Private
    properties: {key: private, label: kept}
  identified:
    type: fw:Identified
    properties: {key: identified}
  versioned:
    type: sdk:Versioned
    properties: {key: versioned, size: "3", roof: {material: tin}}
  writeOnly:
    type: fw:Login
    properties: {key: login, pin: write-only}
  noId:
    type: fw:NoId
    properties: {key: none}
  numericId:
    type: fw:NumericId
    properties: {key: numeric}
  secretId:
    type: fw:SecretId
    properties: {key: secret}
  action:
    type: fw:NotifyAction
    properties: {value: hello, triggers: [1]}
