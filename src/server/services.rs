//! The gRPC services, as one tower service.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::Result;
use futures_util::future::Either;
use http::{Request, Response};
use tonic::body::Body;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tower::Service;

use super::health::Health;
use crate::grpc::Api;
use crate::host::Host;
use crate::proto;
use crate::proto::served::arena_service_server::ArenaServiceServer;
use crate::proto::served::bot_service_server::BotServiceServer;
use crate::proto::served::env_service_server::EnvServiceServer;
use crate::proto::served::game_service_server::GameServiceServer;
use crate::proto::served::match_service_server::MatchServiceServer;
use crate::proto::served::replay_service_server::ReplayServiceServer;

#[derive(Clone)]
pub(super) struct Services {
    /// Nearly every call is for this service, which is spared the search among the routes.
    matches: MatchServiceServer<Api>,
    others: Routes,
}

impl Services {
    pub fn new(host: Arc<Host>, health: Arc<Health>) -> Result<Services> {
        let api = Api { host };
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        // `request` has refused what is too large before these see it.
        macro_rules! service {
            ($server:ty) => {
                <$server>::new(api.clone()).max_decoding_message_size(usize::MAX)
            };
        }
        let others = Routes::new(HealthServer::from_arc(health))
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?)
            .add_service(service!(GameServiceServer<Api>))
            .add_service(service!(BotServiceServer<Api>))
            .add_service(service!(EnvServiceServer<Api>))
            .add_service(service!(ReplayServiceServer<Api>))
            .add_service(service!(ArenaServiceServer<Api>))
            .prepare();
        Ok(Services { matches: service!(MatchServiceServer<Api>), others })
    }
}

type FutureOf<S> = <S as Service<Request<Body>>>::Future;

impl Service<Request<Body>> for Services {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Either<FutureOf<MatchServiceServer<Api>>, FutureOf<Routes>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let service = request.uri().path().split('/').nth(1);
        if service == Some(MatchServiceServer::<Api>::NAME) {
            Either::Left(self.matches.call(request))
        } else {
            Either::Right(self.others.call(request))
        }
    }
}
