// As much of the API of Pulumi's NuGet package as generated SDKs use, so that they can be compiled without NuGet.
// Nothing here runs.
#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Threading.Tasks;

namespace Pulumi
{
    public sealed class Output<T>
    {
        public Output<U> Apply<U>(Func<T, U> function) => throw null!;
        public Output<U> Apply<U>(Func<T, Input<U>?> function) => throw null!;
    }

    public static class Output
    {
        public static Output<T> CreateSecret<T>(T value) => throw null!;
        public static Output<(X, Y)> Tuple<X, Y>(Input<X> first, Input<Y> second) => throw null!;
        public static Output<ImmutableArray<T>> All<T>(params Input<T>[] inputs) => throw null!;
    }

    public class Input<T>
    {
        public static implicit operator Input<T>(T value) => throw null!;
        public static implicit operator Input<T>(Output<T> value) => throw null!;
    }

    public sealed class InputList<T> : Input<ImmutableArray<T>>, IEnumerable
    {
        public void Add(Input<T> item) { }
        public IEnumerator GetEnumerator() => throw null!;
        public static implicit operator InputList<T>(Output<ImmutableArray<T>> values) => throw null!;
    }

    public sealed class InputMap<V> : Input<ImmutableDictionary<string, V>>, IEnumerable
    {
        public void Add(string key, Input<V> value) { }
        public IEnumerator GetEnumerator() => throw null!;
        public static implicit operator InputMap<V>(Output<ImmutableDictionary<string, V>> values) => throw null!;
    }

    public readonly struct Union<X, Y> { }
    public sealed class InputUnion<X, Y> : Input<Union<X, Y>> { }
    public abstract class AssetOrArchive { }
    public abstract class Archive : AssetOrArchive { }

    public abstract class ResourceArgs { public static readonly ResourceArgs Empty = null!; }
    public abstract class InvokeArgs { public static readonly InvokeArgs Empty = null!; }
    public abstract class CallArgs { public static readonly CallArgs Empty = null!; }

    public sealed class DictionaryInvokeArgs : InvokeArgs
    {
        public DictionaryInvokeArgs(ImmutableDictionary<string, object?> arguments) { }
    }

    public sealed class Alias { public Input<string>? Type { get; set; } }

    public sealed class CustomResourceOptions
    {
        public Input<string>? Id { get; set; }
        public string? Version { get; set; }
        public string? PluginDownloadURL { get; set; }
        public ProviderResource? Provider { get; set; }
        public List<Input<Alias>> Aliases { get; } = new();
        public List<string> AdditionalSecretOutputs { get; } = new();
        public static CustomResourceOptions Merge(CustomResourceOptions? first, CustomResourceOptions? second) => throw null!;
    }

    public class InvokeOptions
    {
        public string? Version { get; set; }
        public string? PluginDownloadURL { get; set; }
    }

    public class InvokeOutputOptions : InvokeOptions { }

    public sealed class RegisterPackageRequest
    {
        public RegisterPackageRequest(string name, string version, string? downloadUrl, PackageParameterization? parameterization) { }

        public sealed class PackageParameterization
        {
            public PackageParameterization(string name, string version, byte[] value) { }
        }
    }

    public class CustomResource
    {
        public CustomResource(
            string type, string name, ResourceArgs? args, CustomResourceOptions? options, RegisterPackageRequest? package = null) { }
        public Output<string> Id => throw null!;
        public Output<string> Urn => throw null!;
    }

    public class ProviderResource : CustomResource
    {
        public ProviderResource(
            string type, string name, ResourceArgs args, CustomResourceOptions? options, RegisterPackageRequest? package = null)
            : base(type, name, args, options) { }
    }

    public sealed class Deployment
    {
        public static Deployment Instance => throw null!;
        public Task InvokeAsync(string token, InvokeArgs args, InvokeOptions? options, RegisterPackageRequest? package = null) => throw null!;
        public Task<T> InvokeAsync<T>(string token, InvokeArgs args, InvokeOptions? options, RegisterPackageRequest? package = null) => throw null!;
        public Task<T> InvokeSingleAsync<T>(string token, InvokeArgs args, InvokeOptions? options, RegisterPackageRequest? package = null) => throw null!;
        public Output<T> Invoke<T>(string token, InvokeArgs args, InvokeOptions? options, RegisterPackageRequest? package = null) => throw null!;
        public Output<T> InvokeSingle<T>(string token, InvokeArgs args, InvokeOptions? options, RegisterPackageRequest? package = null) => throw null!;
        public Output<T> Call<T>(string token, CallArgs args, CustomResource self, object? options = null, RegisterPackageRequest? package = null) => throw null!;
    }

    public sealed class Config
    {
        public Config(string name) { }
        public string? Get(string key) => throw null!;
        public bool? GetBoolean(string key) => throw null!;
        public int? GetInt32(string key) => throw null!;
        public double? GetDouble(string key) => throw null!;
        public T? GetObject<T>(string key) => throw null!;
    }

    public class ResourceTypeAttribute : Attribute { public ResourceTypeAttribute(string type, string? version) { } }
    public sealed class InputAttribute : Attribute { public InputAttribute(string name, bool required = false, bool json = false) { } }
    public sealed class OutputAttribute : Attribute { public OutputAttribute(string name) { } }
    public sealed class OutputTypeAttribute : Attribute { }
    public sealed class OutputConstructorAttribute : Attribute { }
}

namespace Pulumi.Serialization { public static class Unused { } }
