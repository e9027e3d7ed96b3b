package cli

import (
	"github.com/spf13/cobra"

	"kindsoak/internal/suite"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print a JSON Schema of suite files, for editors", Args: cobra.NoArgs,
		Example: `  kindsoak schema >suite.schema.json
  # and as a suite's first line: # yaml-language-server: $schema=suite.schema.json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := suite.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return cannotTell(err)
		},
	}
}
