package main

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type pure struct {
	name       string
	definition function.Definition
	run        func(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError)
}

func (p pure) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = p.name
}

func (p pure) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = p.definition
}

func (p pure) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	result, problem := p.run(ctx, req.Arguments)
	if resp.Error = problem; problem == nil {
		resp.Error = resp.Result.Set(ctx, result)
	}
}

func functions() []function.Function {
	type pair struct {
		Left  string `tfsdk:"left_part"`
		Right string `tfsdk:"right_part"`
	}
	return []function.Function{
		pure{
			name: "join_words",
			definition: function.Definition{
				Parameters:        []function.Parameter{function.StringParameter{Name: "separator"}},
				VariadicParameter: function.StringParameter{Name: "words"},
				Return:            function.StringReturn{},
			},
			run: func(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
				var separator string
				var words []string
				problem := arguments.Get(ctx, &separator, &words)
				return strings.Join(words, separator), problem
			},
		},
		pure{
			name: "split_pair",
			definition: function.Definition{
				Parameters: []function.Parameter{function.StringParameter{Name: "separator"}, function.StringParameter{Name: "pair_text"}},
				Return: function.ObjectReturn{AttributeTypes: map[string]attr.Type{
					"left_part": types.StringType, "right_part": types.StringType,
				}},
			},
			run: func(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
				var separator, text string
				if problem := arguments.Get(ctx, &separator, &text); problem != nil {
					return nil, problem
				}
				left, right, found := strings.Cut(text, separator)
				if !found {
					return nil, function.NewArgumentFuncError(1, "no separator in ["+text+"]")
				}
				return pair{left, right}, nil
			},
		},
		pure{
			name: "echo",
			definition: function.Definition{
				Parameters: []function.Parameter{function.DynamicParameter{Name: "value", AllowNullValue: true}},
				Return:     function.DynamicReturn{},
			},
			run: func(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
				var value types.Dynamic
				problem := arguments.Get(ctx, &value)
				return value, problem
			},
		},
	}
}
