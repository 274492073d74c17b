package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// reply is what a handler returns.
type reply[Body any] struct{ Body Body }

// Named is in every reply under /v1. It is exported for huma to see its field.
type Named struct {
	Model string `json:"model" doc:"Checksum of the model that answered"`
}

type editionKey struct{}

func editionOf(ctx context.Context) *edition { return ctx.Value(editionKey{}).(*edition) }

const bearerScheme = "token"

func (s *Server) routes(version string) *http.ServeMux {
	config := huma.DefaultConfig("evenhand", version)
	// huma's page of documentation would fetch scripts from elsewhere.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Transformers = []huma.Transformer{nameModel}
	if s.options.Token != "" {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{bearerScheme: {Type: "http", Scheme: "bearer"}}
	}
	mux := http.NewServeMux()
	r := router{s, mux, humago.New(mux, config)}

	route(r, http.MethodGet, "/v1/users/{id}/recommendations", "list-for-user", "A known user's best items", s.listForUser)
	route(r, http.MethodGet, "/v1/users/{id}/vector", "vector-of-user", "A known user's filtered vector", vectorOfUser)
	route(r, http.MethodPost, "/v1/recommendations", "list-for-history", "A new user's best items and filtered vector", s.listForHistory)
	route(r, http.MethodPost, "/v1/predictions", "predict", "Predictions for pairs of a user and an item", predict)
	route(r, http.MethodPost, "/v1/filter", "filter", "Filter user vectors of the unrepaired model", filter)
	route(r, http.MethodGet, "/healthz", "health", "Whether the server is up", health)
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	r.allowOnly(http.MethodGet, "/metrics")
	mux.HandleFunc("/", func(w http.ResponseWriter, req *http.Request) {
		refuse(w, req, http.StatusNotFound, "there is no such route; /openapi.json lists them")
	})
	return mux
}

type router struct {
	server *Server
	mux    *http.ServeMux
	api    huma.API
}

func route[In, Out any](r router, method, path, id, summary string, handle func(*edition, *In) (Out, error)) {
	operation := huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary,
		MaxBodyBytes: int64(r.server.options.MaxBody), BodyReadTimeout: readTimeout,
	}
	if r.server.needsToken(path) {
		operation.Security = []map[string][]string{{bearerScheme: {}}}
	}
	huma.Register(r.api, operation, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(editionOf(ctx), in)
		if err != nil {
			return nil, err
		}
		return &reply[Out]{out}, nil
	})
	r.allowOnly(method, path)
}

// allowOnly answers other methods with a problem, where the mux would send plain text.
func (r router) allowOnly(method, path string) {
	r.mux.HandleFunc(path, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Allow", method)
		refuse(w, req, http.StatusMethodNotAllowed, "this route takes only "+method)
	})
}

type healthReply struct {
	Status string `json:"status" enum:"ok"`
	Named
}

func health(e *edition, _ *struct{}) (healthReply, error) { return healthReply{"ok", e.named()}, nil }

func (e *edition) named() Named { return Named{e.Checksum} }
